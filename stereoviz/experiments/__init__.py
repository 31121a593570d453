"""The paper's figures and tables, with a verdict on each of its claims."""
