"""Data files as people save them: bytes to cells, cells to a table, and its columns to typed values."""
