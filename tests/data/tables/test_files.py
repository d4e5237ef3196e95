import pytest

from babe_sim.data.read import read_history
from babe_sim.errors import InputError

CLEAN = """date,branch,sales,school_holiday
2024-02-04,Köln Süd,12.5,no
2024-02-05,Köln Süd,1234,
2024-02-19,Köln Süd,7,yes
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("1234", '"1,234"'),
        CLEAN.replace("12.5", '"12,5"'),
        CLEAN.replace("date,branch,sales,school_holiday", '"DATE", Branch ,Sales,School Holiday'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Sales\nFebruary, by day, branch, "region, and so on\n\n' + CLEAN,
        CLEAN + "date,branch,sales,school_holiday\n",
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(read, assert_same, text):
    assert_same(read(text), read(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_the_usual_encodings(read, encoding):
    assert read(CLEAN, encoding=encoding).series[0].branch == "Köln Süd"


def test_rows_are_numbered_as_an_editor_shows_them(read):
    with pytest.raises(InputError, match=r"sales\.csv, row 7: 'many' in column 'sales'"):
        read('Title\n\ndate,sales,note\n2024-01-01,1,"two\nlines"\n\n2024-01-02,many,\n')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of data"),
        ("date,sales\n\n", "no rows of data"),
        ("date,sale\n2024-01-01,1", "no column 'sales'. Did you mean 'sale'"),
        ("date,sales,Sales\n2024-01-01,1,2", "two columns are called 'sales'"),
        ("date,sales\n2024-01-01,1,234", "row 2: the header has 2 cells, but this row 3"),
        ("date,product,sales\n2024-01-01,4", "row 2: the header has 3 cells, but this row 2"),
        ('date,sales\n2024-01-01,"1\n2024-01-02,2', "row 2: a cell's quotation marks"),
    ],
)
def test_a_malformed_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv"])
def test_bytes_that_are_no_table_are_refused(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 4)
    with pytest.raises(InputError, match=name):
        read_history(tmp_path / name)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_history(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="cannot be read"):
        read_history(tmp_path)


@pytest.mark.parametrize("price", ["£{}", "{} €", "ł{}", "{} zł", "₩{}", "R {}", "CHF {}", "{} kr."])
def test_a_price_is_a_number_whatever_its_one_symbol(read, price):
    rows = [f"2024-01-0{day},7,{price.format(amount)}" for day, amount in enumerate(["2.50", "3", "2.75"], 1)]
    assert read("\n".join(["date,sales,price", *rows])).values[0, :, 0].tolist() == [2.5, 3, 2.75]


def test_codes_with_one_letter_stay_a_category(read):
    assert read("date,sales,aisle\n2024-01-01,7,A1\n2024-01-02,7,A2").drivers[0].levels == ("a1", "a2")


def test_a_guessed_code_page_is_shown_beside_a_name_and_can_be_overruled(read):
    text = "date,product,sales\n" + "".join(f"2024-01-{day},Thé à la menthe,7\n" for day in range(10, 30))
    guessed = read(text, encoding="cp1252")
    assert repr(guessed.series[0].product) in guessed.notes[0]
    assert "--encoding" in guessed.notes[0]
    for saved_as in ("cp1252", "utf-8"):
        told = read(text, encoding=saved_as, code_page="windows-1252")
        assert (told.series[0].product, told.notes) == ("Thé à la menthe", ())
    with pytest.raises(InputError, match="no encoding 'latin-99'"):
        read(text, code_page="latin-99")


@pytest.mark.parametrize("row", ["Total,,1253.5,", "TOTAL:,1253.5", ",Grand Total,1253.5,", "Summe,,,"])
def test_a_last_row_of_totals_is_left_out_with_a_note(read, assert_same, row):
    history = read(CLEAN + row)
    assert_same(history, read(CLEAN))
    assert history.notes == ("Row 5 is left out: it is the total.",)


def test_subtotals_among_the_days_are_left_out(read, assert_same):
    assert_same(read(CLEAN.replace("2024-02-19", "Week total,,1246.5,\n2024-02-19")), read(CLEAN))


@pytest.mark.parametrize("text", ["2024-01-01,1,jam\n2024-01-01,2,tea", "1,tea\n1,bun\n2,tea"])
def test_a_file_without_a_header_is_refused_rather_than_losing_its_first_line(read, text):
    with pytest.raises(InputError, match="the header is missing"):
        read(text)


@pytest.mark.parametrize("days", ["2024-02-19,2024-02-20,2024-02-21", "19/02/24,20/02/24,21/02/24"])
def test_a_column_for_each_day_equals_the_long_table(read, assert_same, days):
    long = "".join(f"2024-02-{18 + n},north,tea,{n}\n2024-02-{18 + n},north,bun,{2 * n}\n" for n in (1, 2, 3))
    across = f"item_id,store_id,{days}\ntea,north,1,2,3\nbun,north,2,4,6\nTotal,,3,6,9"
    assert_same(read(across), read(f"date,branch,product,sales\n{long}"))


def test_a_path_and_a_name_may_be_plain_text(tmp_path):
    (tmp_path / "sales.csv").write_text("date,transactions,sky\n2024-01-01,7,sun\n2024-01-02,8,fog")
    (tmp_path / "fair.csv").write_text("date\n2024-01-02")
    options = {"sales": "transactions", "drivers": "sky, fair", "driver_files": str(tmp_path / "fair.csv")}
    history = read_history(str(tmp_path / "sales.csv"), **options)
    assert history.sales.tolist() == [[7, 8]]
    assert [driver.name for driver in history.drivers[:2]] == ["fair", "sky"]
