"""One module for each format of table. `io.records` and `io.rows` choose among them."""
