"""Users' tables: delimited text, workbooks, Parquet, R datasets and data frames."""
