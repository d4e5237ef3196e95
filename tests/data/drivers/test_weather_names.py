import pytest

from babe_sim.data.drivers.weather import observed_weather
from babe_sim.data.tables.table import column_name

EXPORTS = {
    "shops": "weather,temp,atemp,Heat,sky,is_rainy,Rain (mm),wind,clouds,sunshine,sun,Temperature Leeds",
    "a florist": "mean_temp,mean_humid,mean_prec_height_mm,total_prec_flag,mean_sun_dur_min,total_sun_dur_h",
    "Meteostat": "tavg,tmin,tmax,prcp,snow,wdir,wspd,wpgt,pres,tsun,dwpt,rhum,coco",
    "Open-Meteo": "weather_code (wmo code),temperature_2m_max (°C),apparent_temperature_mean (°C),"
    "rain_sum (mm),precipitation_hours (h),sunshine_duration (s),wind_gusts_10m_max (km/h),"
    "cloud_cover_mean (%),"
    "wind_direction_10m_dominant (°),shortwave_radiation_sum (MJ/m²),pressure_msl (hPa),dew_point_2m (°C)",
    "NOAA": "TMAX,TOBS,PRCP,SNWD,AWND,WSF2,WT01,DailyAverageDryBulbTemperature,DailyPeakWindSpeed",
    "joined words": "MaxTemp,maxtempC,WindGustSpeed,Humidity3pm,RainToday,feelslike,cloudcover,uvindex",
    "German": "Wetter,Höchsttemperatur,Niederschlagshöhe,Sonnenstunden,Luftfeuchtigkeit,Windstärke,Bewölkung",
    "French": "Météo,Température moyenne,Pluie,Vitesse du vent,Ensoleillement,Humidité",
    "Spanish": "Clima,Temperatura máxima,Lluvia,Horas de sol,Velocidad del viento,Precipitación",
    "Dutch": "Weer,Gemiddelde temperatuur,Neerslag,Zonuren,Windkracht,Luchtvochtigheid",
}
OTHERS = (
    "sun_cream,temp_staff,window,rain_coats,wind_down_sale,sunday,sun,sold,solde,event,advent,training,ventas,"
    "tempo,heating,price,holiday,max_hours,day,time_of_year,snow_shovel_promotion,tiempo,pressure,"
    "temperature_forecast,forecast_rain,precipitation_probability,temperature_lag1,temp_yesterday,"
    "rainfall_last_week,temperature_t-1,normal_temperature,Wettervorhersage,Temperatur Vortag,"
    "Température prévue,Temperatura ayer,Verwachte neerslag"
)


def names(headings):
    return [column_name(heading) for heading in headings.split(",")]


@pytest.mark.parametrize("headings", EXPORTS.values(), ids=EXPORTS)
def test_the_usual_names_of_weather_are_recognised(headings):
    assert observed_weather(["promotion", *names(headings)]) == names(headings)


def test_forecasts_past_values_and_lookalikes_are_not_observed_weather():
    assert observed_weather(names(OTHERS)) == []


def test_lookalikes_stay_out_beside_real_weather_and_sun_among_weekdays_is_sunday():
    assert observed_weather(["rain", "sat", "sun", "sun_hours"]) == ["rain", "sun_hours"]
    assert observed_weather(["rain", "sunday", "sold", "solde", "sun_cream", "is_sunday"]) == ["rain"]
