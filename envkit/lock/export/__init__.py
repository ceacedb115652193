"""Write locks in other tools' formats."""
