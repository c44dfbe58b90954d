"""A client's model: adaptation from the world model, and the strategies for its variances."""

from picasso.client.adaptation import Map, Occupancy
from picasso.client.model import ClientModel, Training

__all__ = ["ClientModel", "Map", "Occupancy", "Training"]
