name: napari-truemark
display_name: Truemark
visibility: public
categories: [Annotation, Dataset, IO, Measurement]
contributions:
  commands:
    - id: napari-truemark.widget
      title: Label and measure landmarks
      python_name: napari_truemark.widget:TruemarkWidget
    - id: napari-truemark.read_study
      title: Read a Truemark study or ground truth
      python_name: napari_truemark.io.study_layers:study_reader
    - id: napari-truemark.read_landmarks
      title: Read a landmark file as points
      python_name: napari_truemark.io.landmark_reader:landmark_reader
    - id: napari-truemark.write_truth
      title: Write the Truemark ground truth
      python_name: napari_truemark.io.study_layers:write_layers
    - id: napari-truemark.sample
      title: Simulated insect wings
      python_name: napari_truemark.io.study_layers:sample_layers
  widgets:
    - command: napari-truemark.widget
      display_name: Landmarks
  readers:
    - command: napari-truemark.read_study
      filename_patterns: ["*.h5", "*truemark.json"]
      accepts_directories: true
    - command: napari-truemark.read_landmarks
      filename_patterns: ["*.csv", "*.tsv", "*.txt", "*.tps", "*.pts", "*.asf", "*.ljson", "*.json", "*.xml",
        "*.xlsx", "*.xlsm", "*.xls", "*.ods", "*.fcsv", "*.nts", "*.roi", "*.tem"]
      accepts_directories: false
  writers:
    - command: napari-truemark.write_truth
      display_name: Truemark ground truth
      layer_types: ["points+", "image*", "vectors*"]
      filename_extensions: [.h5]
  sample_data:
    - command: napari-truemark.sample
      key: wings
      display_name: Simulated insect wings
