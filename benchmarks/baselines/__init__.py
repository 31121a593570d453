"""The methods that stereoviz is compared with."""
