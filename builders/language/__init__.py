"""English: words, typos, and turning a question into a clause."""
