format: truemark-template
version: 1
landmarks:
- name: jaw 1
  hint: Face outline below the ear, subject's right (left in the picture)
  at: [50.0, 225.0]
- name: jaw 2
  hint: Evenly spaced between its neighbours
  at: [55.0, 265.0]
- name: jaw 3
  hint: Evenly spaced between its neighbours
  at: [70.0, 302.0]
- name: jaw 4
  hint: Evenly spaced between its neighbours
  at: [94.0, 335.0]
- name: jaw 5
  hint: Evenly spaced between its neighbours
  at: [125.0, 359.0]
- name: jaw 6
  hint: Evenly spaced between its neighbours
  at: [161.0, 375.0]
- name: jaw 7
  hint: Bottom of the chin
  at: [200.0, 380.0]
- name: jaw 8
  hint: Evenly spaced between its neighbours
  at: [239.0, 375.0]
- name: jaw 9
  hint: Evenly spaced between its neighbours
  at: [275.0, 359.0]
- name: jaw 10
  hint: Evenly spaced between its neighbours
  at: [306.0, 335.0]
- name: jaw 11
  hint: Evenly spaced between its neighbours
  at: [330.0, 303.0]
- name: jaw 12
  hint: Evenly spaced between its neighbours
  at: [345.0, 265.0]
- name: jaw 13
  hint: Face outline below the ear, subject's left (right in the picture)
  at: [350.0, 225.0]
- name: left eye 1
  hint: Outer corner, subject's left (right in the picture)
  at: [302.0, 152.0]
- name: left eye 2
  hint: Upper lid
  at: [287.0, 142.0]
- name: left eye 3
  hint: Top of the upper lid
  at: [269.0, 138.0]
- name: left eye 4
  hint: Upper lid
  at: [251.0, 142.0]
- name: left eye 5
  hint: Inner corner
  at: [237.0, 154.0]
- name: left eye 6
  hint: Lower lid
  at: [252.0, 161.0]
- name: left eye 7
  hint: Bottom of the lower lid
  at: [269.0, 163.0]
- name: left eye 8
  hint: Lower lid
  at: [287.0, 161.0]
- name: right eye 1
  hint: Outer corner, subject's right (left in the picture)
  at: [98.0, 152.0]
- name: right eye 2
  hint: Upper lid
  at: [113.0, 142.0]
- name: right eye 3
  hint: Top of the upper lid
  at: [131.0, 138.0]
- name: right eye 4
  hint: Upper lid
  at: [149.0, 142.0]
- name: right eye 5
  hint: Inner corner
  at: [163.0, 154.0]
- name: right eye 6
  hint: Lower lid
  at: [148.0, 161.0]
- name: right eye 7
  hint: Bottom of the lower lid
  at: [131.0, 163.0]
- name: right eye 8
  hint: Lower lid
  at: [113.0, 161.0]
- name: left brow 1
  hint: Inner end of the brow, subject's left (right in the picture)
  at: [230.0, 110.0]
- name: left brow 2
  hint: Upper edge of the brow
  at: [254.0, 100.0]
- name: left brow 3
  hint: Upper edge of the brow
  at: [280.0, 96.0]
- name: left brow 4
  hint: Upper edge of the brow
  at: [305.0, 100.0]
- name: left brow 5
  hint: Outer end of the brow
  at: [325.0, 115.0]
- name: right brow 1
  hint: Inner end of the brow, subject's right (left in the picture)
  at: [170.0, 110.0]
- name: right brow 2
  hint: Upper edge of the brow
  at: [146.0, 100.0]
- name: right brow 3
  hint: Upper edge of the brow
  at: [120.0, 96.0]
- name: right brow 4
  hint: Upper edge of the brow
  at: [95.0, 100.0]
- name: right brow 5
  hint: Outer end of the brow
  at: [75.0, 115.0]
- name: mouth 1
  hint: Corner of the mouth, subject's right (left in the picture)
  at: [140.0, 296.0]
- name: mouth 2
  hint: Outer edge of the lip
  at: [183.0, 280.0]
- name: mouth 3
  hint: Middle of the upper lip's top edge
  at: [200.0, 284.0]
- name: mouth 4
  hint: Outer edge of the lip
  at: [217.0, 280.0]
- name: mouth 5
  hint: Corner of the mouth, subject's left (right in the picture)
  at: [260.0, 296.0]
- name: mouth 6
  hint: Outer edge of the lip
  at: [222.0, 320.0]
- name: mouth 7
  hint: Middle of the lower lip's bottom edge
  at: [200.0, 324.0]
- name: mouth 8
  hint: Outer edge of the lip
  at: [178.0, 320.0]
- name: nose 1
  hint: Side of the nose at eye level, subject's right (left in the picture)
  at: [184.0, 156.0]
- name: nose 2
  hint: Outline of the nose
  at: [183.0, 195.0]
- name: nose 3
  hint: Outline of the nose
  at: [166.0, 218.0]
- name: nose 4
  hint: Outline of the nose
  at: [162.0, 238.0]
- name: nose 5
  hint: Outline of the nose
  at: [177.0, 248.0]
- name: nose 6
  hint: Under the tip of the nose
  at: [200.0, 252.0]
- name: nose 7
  hint: Outline of the nose
  at: [223.0, 248.0]
- name: nose 8
  hint: Outline of the nose
  at: [238.0, 238.0]
- name: nose 9
  hint: Outline of the nose
  at: [234.0, 218.0]
- name: nose 10
  hint: Outline of the nose
  at: [217.0, 195.0]
- name: nose 11
  hint: Side of the nose at eye level, subject's left (right in the picture)
  at: [216.0, 156.0]
edges:
- [jaw 1, jaw 2]
- [jaw 2, jaw 3]
- [jaw 3, jaw 4]
- [jaw 4, jaw 5]
- [jaw 5, jaw 6]
- [jaw 6, jaw 7]
- [jaw 7, jaw 8]
- [jaw 8, jaw 9]
- [jaw 9, jaw 10]
- [jaw 10, jaw 11]
- [jaw 11, jaw 12]
- [jaw 12, jaw 13]
- [left eye 1, left eye 2]
- [left eye 2, left eye 3]
- [left eye 3, left eye 4]
- [left eye 4, left eye 5]
- [left eye 5, left eye 6]
- [left eye 6, left eye 7]
- [left eye 7, left eye 8]
- [left eye 1, left eye 8]
- [right eye 1, right eye 2]
- [right eye 2, right eye 3]
- [right eye 3, right eye 4]
- [right eye 4, right eye 5]
- [right eye 5, right eye 6]
- [right eye 6, right eye 7]
- [right eye 7, right eye 8]
- [right eye 1, right eye 8]
- [left brow 1, left brow 2]
- [left brow 2, left brow 3]
- [left brow 3, left brow 4]
- [left brow 4, left brow 5]
- [right brow 1, right brow 2]
- [right brow 2, right brow 3]
- [right brow 3, right brow 4]
- [right brow 4, right brow 5]
- [mouth 1, mouth 2]
- [mouth 2, mouth 3]
- [mouth 3, mouth 4]
- [mouth 4, mouth 5]
- [mouth 5, mouth 6]
- [mouth 6, mouth 7]
- [mouth 7, mouth 8]
- [mouth 1, mouth 8]
- [nose 1, nose 2]
- [nose 2, nose 3]
- [nose 3, nose 4]
- [nose 4, nose 5]
- [nose 5, nose 6]
- [nose 6, nose 7]
- [nose 7, nose 8]
- [nose 8, nose 9]
- [nose 9, nose 10]
- [nose 10, nose 11]
pairs:
- [jaw 1, jaw 13]
- [jaw 2, jaw 12]
- [jaw 3, jaw 11]
- [jaw 4, jaw 10]
- [jaw 5, jaw 9]
- [jaw 6, jaw 8]
- [left eye 1, right eye 1]
- [left eye 2, right eye 2]
- [left eye 3, right eye 3]
- [left eye 4, right eye 4]
- [left eye 5, right eye 5]
- [left eye 6, right eye 6]
- [left eye 7, right eye 7]
- [left eye 8, right eye 8]
- [left brow 1, right brow 1]
- [left brow 2, right brow 2]
- [left brow 3, right brow 3]
- [left brow 4, right brow 4]
- [left brow 5, right brow 5]
- [mouth 1, mouth 5]
- [mouth 2, mouth 4]
- [mouth 6, mouth 8]
- [nose 1, nose 11]
- [nose 2, nose 10]
- [nose 3, nose 9]
- [nose 4, nose 8]
- [nose 5, nose 7]
curves:
- name: right jaw
  through: [jaw 1, jaw 2, jaw 3, jaw 4, jaw 5, jaw 6, jaw 7]
- name: left jaw
  through: [jaw 7, jaw 8, jaw 9, jaw 10, jaw 11, jaw 12, jaw 13]
- name: left upper lid
  through: [left eye 1, left eye 2, left eye 3, left eye 4, left eye 5]
- name: left lower lid
  through: [left eye 5, left eye 6, left eye 7, left eye 8, left eye 1]
- name: right upper lid
  through: [right eye 1, right eye 2, right eye 3, right eye 4, right eye 5]
- name: right lower lid
  through: [right eye 5, right eye 6, right eye 7, right eye 8, right eye 1]
- name: left brow
  through: [left brow 1, left brow 2, left brow 3, left brow 4, left brow 5]
- name: right brow
  through: [right brow 1, right brow 2, right brow 3, right brow 4, right brow 5]
- name: right upper lip
  through: [mouth 1, mouth 2, mouth 3]
- name: left upper lip
  through: [mouth 3, mouth 4, mouth 5]
- name: lower lip
  through: [mouth 5, mouth 6, mouth 7, mouth 8, mouth 1]
- name: right nose
  through: [nose 1, nose 2, nose 3, nose 4, nose 5, nose 6]
- name: left nose
  through: [nose 6, nose 7, nose 8, nose 9, nose 10, nose 11]
