"""The Images tab: where every image is seen, corrected, approved and exported."""
