import socket
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from babe_sim import InputError, Scenario, Simulation
from babe_sim.dashboard.app import server

SCRIPT = "<script>alert(1)</script>"
expect.set_options(timeout=30_000)


@pytest.fixture
def scenario(shop):
    return Scenario.from_frame(shop(days=90, products=[SCRIPT, "wors"]), analyst={"every": 1})


def test_a_step_changes_the_date_forecast_and_ranking_of_its_own_tab_only(visit, serve, scenario):
    ledger = Simulation(scenario).run().forecasts.query("model == 'dynamic' and product != 'wors'")
    address = serve(scenario)
    page, other = visit(address), visit(address)
    rankings = []
    for day, forecast in zip(("Friday 1", "Saturday 2", "Sunday 3"), ledger.forecast, strict=False):
        expect(page.locator("#date")).to_have_text(f"{SCRIPT} at Harbour: {day} March 2024")
        expect(page.locator("#headline")).to_contain_text(f"dynamic forecasts {forecast:.0f} units")
        if day != "Friday 1":
            page.wait_for_function(
                "seen => { const bars = document.querySelector('#ranking .js-plotly-plot')?.data?.[0]?.x;"
                "return bars && !seen.includes(String(bars)); }",
                arg=rankings,
            )
            rankings.append(
                page.evaluate("String(document.querySelector('#ranking .js-plotly-plot').data[0].x)")
            )
        page.click("#step")
    assert len(set(rankings)) == 2
    other.click("#step")
    expect(other.locator("#date")).to_contain_text("Saturday 2 March")
    expect(other.locator("#headline")).to_contain_text(f"forecasts {ledger.forecast.iloc[1]:.0f} units")


def test_play_jump_reset_and_a_changed_driver(visit, serve, scenario):
    page = visit(serve(scenario))
    expect(page.locator("#date")).to_contain_text("1 March")
    page.fill("#jump", "2024-03-27")
    page.press("#jump", "Enter")
    expect(page.locator("#date")).to_contain_text("27 March")
    page.click("#play")
    expect(page.locator("#date")).to_have_text("The replay ended on Saturday 30 March 2024")
    page.click("#reset")
    expect(page.locator("#date")).to_contain_text("Friday 1 March")
    expect(page.locator("#play")).to_have_text("Play")

    page.click("#driver")
    page.get_by_role("option", name="heat").click()
    for value, answer in (("40", "With heat = 40, dynamic would forecast"), ("warm", "Give a number")):
        page.fill("#value", value)
        page.press("#value", "Enter")
        expect(page.locator("#headline")).to_contain_text(answer)


def test_a_request_under_another_sites_name_is_refused(serve, shop):
    address = serve(Scenario.from_frame(shop(), models="naive"))
    with pytest.raises(HTTPError, match="400"):
        urlopen(Request(f"{address}_dash-layout", headers={"Host": "elsewhere.example"}))


def test_a_busy_port_is_named(shop):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match=r"is busy.*--port"):
        server(Scenario.from_frame(shop()), busy.getsockname()[1])
