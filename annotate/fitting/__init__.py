"""Models and studies: training on a study, and fitting folders of images."""
