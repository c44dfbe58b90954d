"""A client's model: adaptation from the world model, and its updates."""

from picasso.client.adaptation import Map, Occupancy
from picasso.client.model import ClientModel, enrol

__all__ = ["ClientModel", "Map", "Occupancy", "enrol"]
