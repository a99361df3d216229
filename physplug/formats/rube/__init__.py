"""The files of the R.U.B.E editor: its exports, and its own."""
