"""The methods, in five parts that are ready to paste. Every sentence is true of the data at hand."""
