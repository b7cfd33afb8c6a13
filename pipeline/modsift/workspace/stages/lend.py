from modsift.core.files import atomic
from modsift.data.table import Table
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params, look_up


def run(params: Params, key: str) -> None:
    lender, borrower = look_up(params.loans, key, "loan")
    table = Table.load(Layout(lender).data("validated"))
    table = table.where(table.frame["labels"].notna() & ~table.frame["borrowed"])
    with atomic(Layout(borrower).data("lent") / lender) as draft:
        table.save(draft)
    print(f"{lender}: {len(table.frame):,} labelled rows for {borrower}")
