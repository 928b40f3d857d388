"""The old name of `object_frames`."""

from annotate.truth.object_frames import has_frame, mean_pose

__all__ = ["has_frame", "mean_pose"]
