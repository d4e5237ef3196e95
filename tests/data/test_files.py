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
