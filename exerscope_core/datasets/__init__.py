"""Data sets and recorded results, in the forms that code-reasoning frameworks write them."""
