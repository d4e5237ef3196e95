import pytest

from babe_sim.data.read.baskets import read_baskets
from babe_sim.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "rye bread,milk\nmilk\nmilk,tea,rye bread\n",
        "rye bread; Milk ;\n\nmilk;;\nmilk;tea;rye  bread\n",
        "rye bread\tmilk\r\nmilk\r\nmilk\ttea\trye bread",
        "Count,Item 1,Item 2,Item 3\n2,rye bread,milk,\n1,milk,,\n3,milk,tea,rye bread\n",
        "milk,rye bread,tea\n1,1,0\n1,0,0\n1,1,1\n",
        "Receipt;milk;rye bread;tea\n7;2;x;\n8;1;;\n9;1;x;x\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_any_usual_layout_gives_the_same_baskets(text, encoding, tmp_path):
    (path := tmp_path / "baskets.csv").write_bytes(text.encode(encoding))
    baskets = read_baskets(path)
    assert baskets.items == ["milk", "rye bread", "tea"]
    assert baskets.holds.toarray().tolist() == [[1, 1, 0], [1, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize("header", ["order_id,product\n", "Beleg,Ware\n", ""])
def test_a_long_table_without_its_columns_named_is_refused_unless_vouched_for(header, tmp_path):
    (path := tmp_path / "till.csv").write_text(header + "1,milk\n1,tea\n2,milk\n3,tea\n3,jam\n")
    with pytest.raises(InputError, match="--basket COLUMN"):
        read_baskets(path)
    assert "milk" in read_baskets(path, lines=True).items


def test_an_empty_or_absent_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_baskets(path := tmp_path / "baskets.csv")
    path.touch()
    with pytest.raises(InputError, match="no items"):
        read_baskets(path)


def test_a_column_may_list_each_baskets_items(tmp_path):
    (path := tmp_path / "till.csv").write_text('receipt,items\n1,"milk, tea"\n2,"milk,jam,tea,rye bread"\n')
    assert read_baskets(path, ["receipt"], "items").holds.toarray().tolist() == [[0, 1, 0, 1], [1, 1, 1, 1]]
