"""Rows that summarise other rows: totals, subtotals, means and the like. They are never data.

The evidence is arithmetic. A label such as "Total" only lowers how much of it is needed, since a
firm may be called Total, and SD is a state. Where the evidence leaves a doubt, reading stops.
"""
