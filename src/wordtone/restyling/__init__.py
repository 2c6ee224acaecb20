"""The first job: giving pictures the look of a text."""
