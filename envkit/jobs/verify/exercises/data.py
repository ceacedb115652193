"""Exercise the libraries that hold, read or search data."""

from __future__ import annotations

from typing import Any

from .tools import exercise, need, new_folder, require


@exercise("datasets", "loaded a JSON file, mapped it and read it as tensors")
def dataset(datasets: Any, _: str) -> None:
    torch, folder = need("torch"), new_folder()
    (folder / "rows.json").write_text('{"x": [1, 2]}\n{"x": [3, 4]}\n')
    rows = datasets.load_dataset("json", data_files=str(folder / "rows.json"), cache_dir=str(folder))["train"]
    rows = rows.map(lambda row: {"y": sum(row["x"])})
    rows.set_format("torch")
    batch = next(iter(torch.utils.data.DataLoader(rows, batch_size=2)))
    require(batch["y"].tolist() == [3, 7], "the tensors hold other values")


@exercise("tokenizers", "split a text into tokens")
def tokenize(tokenizers: Any, _: str) -> None:
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0, "b": 1}, unk_token="a"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    require(tokenizer.encode("b a").ids == [1, 0], "the tokens are wrong")


@exercise("safetensors", "saved and loaded a tensor")
def save_and_load(_: Any, device: str) -> None:
    ones, path = need("torch").ones(2, device=device), str(new_folder() / "weights.safetensors")
    need("safetensors.torch").save_file({"ones": ones}, path)
    require(need("safetensors.torch").load_file(path)["ones"].tolist() == [1, 1], "the values changed")


@exercise("einops", "rearranged a tensor")
def rearrange(einops: Any, device: str) -> None:
    batch = need("torch").ones(2, 3, device=device)
    require(einops.rearrange(batch, "a b -> b a").shape == (3, 2), "the shape is wrong")


@exercise("pandas", "read and summed a table")
def table(pandas: Any, _: str) -> None:
    path = new_folder() / "table.csv"
    path.write_text("key,value\na,1\na,2\n")
    require(pandas.read_csv(path).groupby("key")["value"].sum().tolist() == [3], "the sum is wrong")


@exercise("faiss", "found nearest neighbours on the CPU")
def nearest(faiss: Any, _: str) -> None:
    points, index = need("numpy").eye(32, dtype="float32"), faiss.IndexFlatL2(32)
    index.add(points)
    require(index.search(points, 1)[1].ravel().tolist() == list(range(32)), "the neighbours are wrong")
