"""Learning the atoms' scales by expectation-maximisation."""
