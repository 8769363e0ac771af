"""Judging a note against code without a model: answer only with a witness that can be printed."""
