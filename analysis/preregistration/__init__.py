"""Freezing a study's plan, and holding its report to that plan."""
