"""Fetches the gallery's libraries, runs heapwright on them, and measures its mutation score."""
