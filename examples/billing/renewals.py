"""Renews a monthly subscription."""

from datetime import date
from pathlib import Path

from dateutil.relativedelta import relativedelta


def renew(customer: str, paid_until: date, months: int) -> date:
    for _ in range(months):
        paid_until += relativedelta(months=1)
    Path(f"{customer}.receipt").write_text(f"Paid until {paid_until}")
    return paid_until
