"""`modsift predict` on a real S3 server."""

import gzip

import pyarrow.parquet as pq

from helpers import OLD_EXPORT, ROOT, as_csv


def test_several_prefixes_and_a_folder_are_one_history(s3, cli, tmp_path):
    s3.put("history/2023/10.csv.gz", gzip.compress(as_csv(OLD_EXPORT[10:20])))
    s3.put("history/2023/9.csv", as_csv(OLD_EXPORT[:10]))
    s3.put("history/2024/9.csv", as_csv(OLD_EXPORT[20:30]))
    (folder := tmp_path / "new").mkdir()
    (folder / "9.csv").write_bytes(as_csv(OLD_EXPORT[30:40]))
    sources = ["s3://team/history/2023", "s3://team/history/2024/", folder]
    cli("predict", ROOT / "tests/stored/format-4/fast", *sources, "-o", output := tmp_path / "out.parquet")
    assert pq.read_table(output)["text"].to_pylist() == [text for text, _ in OLD_EXPORT[:40]]
