"""The paper's figures and tables, each in the module named for it, with a verdict on each of its claims."""
