"""The Template tab: landmarks, curves and measurements, all made by clicking."""
