"""CSV, workbooks and Parquet."""
