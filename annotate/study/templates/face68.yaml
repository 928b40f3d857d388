format: truemark-template
version: 1
landmarks:
- name: jaw 1
  hint: Face outline at eye level, subject's right (left in the picture)
  at: [50.0, 155.0]
- name: jaw 2
  hint: Evenly spaced between its neighbours
  at: [53.0, 199.0]
- name: jaw 3
  hint: Evenly spaced between its neighbours
  at: [61.0, 241.0]
- name: jaw 4
  hint: Evenly spaced between its neighbours
  at: [75.0, 280.0]
- name: jaw 5
  hint: Evenly spaced between its neighbours
  at: [94.0, 314.0]
- name: jaw 6
  hint: Evenly spaced between its neighbours
  at: [117.0, 342.0]
- name: jaw 7
  hint: Evenly spaced between its neighbours
  at: [143.0, 363.0]
- name: jaw 8
  hint: Evenly spaced between its neighbours
  at: [171.0, 376.0]
- name: jaw 9
  hint: Bottom of the chin
  at: [200.0, 380.0]
- name: jaw 10
  hint: Evenly spaced between its neighbours
  at: [229.0, 376.0]
- name: jaw 11
  hint: Evenly spaced between its neighbours
  at: [257.0, 363.0]
- name: jaw 12
  hint: Evenly spaced between its neighbours
  at: [283.0, 342.0]
- name: jaw 13
  hint: Evenly spaced between its neighbours
  at: [306.0, 314.0]
- name: jaw 14
  hint: Evenly spaced between its neighbours
  at: [325.0, 280.0]
- name: jaw 15
  hint: Evenly spaced between its neighbours
  at: [339.0, 241.0]
- name: jaw 16
  hint: Evenly spaced between its neighbours
  at: [347.0, 199.0]
- name: jaw 17
  hint: Face outline at eye level, subject's left (right in the picture)
  at: [350.0, 155.0]
- name: right brow 1
  hint: Outer end of the brow, subject's right (left in the picture)
  at: [75.0, 115.0]
- name: right brow 2
  hint: Upper edge of the brow
  at: [95.0, 100.0]
- name: right brow 3
  hint: Upper edge of the brow
  at: [120.0, 96.0]
- name: right brow 4
  hint: Upper edge of the brow
  at: [146.0, 100.0]
- name: right brow 5
  hint: Inner end of the brow
  at: [170.0, 110.0]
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
- name: nose ridge 1
  hint: Between the eyes
  at: [200.0, 150.0]
- name: nose ridge 2
  hint: Evenly spaced between its neighbours
  at: [200.0, 175.0]
- name: nose ridge 3
  hint: Evenly spaced between its neighbours
  at: [200.0, 200.0]
- name: nose ridge 4
  hint: Tip of the nose
  at: [200.0, 225.0]
- name: nose base 1
  hint: Outer side of the nostril, subject's right (left in the picture)
  at: [170.0, 243.0]
- name: nose base 2
  hint: Under the nostril
  at: [185.0, 248.0]
- name: nose base 3
  hint: Under the tip, where the nose meets the lip
  at: [200.0, 252.0]
- name: nose base 4
  hint: Under the nostril
  at: [215.0, 248.0]
- name: nose base 5
  hint: Outer side of the nostril, subject's left (right in the picture)
  at: [230.0, 243.0]
- name: right eye 1
  hint: Outer corner, subject's right (left in the picture)
  at: [103.0, 152.0]
- name: right eye 2
  hint: Upper lid
  at: [120.0, 141.0]
- name: right eye 3
  hint: Upper lid
  at: [142.0, 141.0]
- name: right eye 4
  hint: Inner corner
  at: [160.0, 154.0]
- name: right eye 5
  hint: Lower lid
  at: [141.0, 161.0]
- name: right eye 6
  hint: Lower lid
  at: [120.0, 161.0]
- name: left eye 1
  hint: Inner corner, subject's left (right in the picture)
  at: [240.0, 154.0]
- name: left eye 2
  hint: Upper lid
  at: [258.0, 141.0]
- name: left eye 3
  hint: Upper lid
  at: [280.0, 141.0]
- name: left eye 4
  hint: Outer corner
  at: [297.0, 152.0]
- name: left eye 5
  hint: Lower lid
  at: [280.0, 161.0]
- name: left eye 6
  hint: Lower lid
  at: [259.0, 161.0]
- name: outer lip 1
  hint: Corner of the mouth, subject's right (left in the picture)
  at: [140.0, 296.0]
- name: outer lip 2
  hint: Outer edge of the lip
  at: [162.0, 283.0]
- name: outer lip 3
  hint: Outer edge of the lip
  at: [185.0, 276.0]
- name: outer lip 4
  hint: Middle of the upper lip's top edge
  at: [200.0, 280.0]
- name: outer lip 5
  hint: Outer edge of the lip
  at: [215.0, 276.0]
- name: outer lip 6
  hint: Outer edge of the lip
  at: [238.0, 283.0]
- name: outer lip 7
  hint: Corner of the mouth, subject's left (right in the picture)
  at: [260.0, 296.0]
- name: outer lip 8
  hint: Outer edge of the lip
  at: [238.0, 318.0]
- name: outer lip 9
  hint: Outer edge of the lip
  at: [218.0, 327.0]
- name: outer lip 10
  hint: Middle of the lower lip's bottom edge
  at: [200.0, 329.0]
- name: outer lip 11
  hint: Outer edge of the lip
  at: [182.0, 327.0]
- name: outer lip 12
  hint: Outer edge of the lip
  at: [162.0, 318.0]
- name: inner lip 1
  hint: Inner corner of the lips, subject's right (left in the picture)
  at: [152.0, 297.0]
- name: inner lip 2
  hint: Inner edge of the lip
  at: [184.0, 293.0]
- name: inner lip 3
  hint: Middle of the upper lip's inner edge
  at: [200.0, 294.0]
- name: inner lip 4
  hint: Inner edge of the lip
  at: [216.0, 293.0]
- name: inner lip 5
  hint: Inner corner of the lips, subject's left (right in the picture)
  at: [248.0, 297.0]
- name: inner lip 6
  hint: Inner edge of the lip
  at: [216.0, 306.0]
- name: inner lip 7
  hint: Middle of the lower lip's inner edge
  at: [200.0, 308.0]
- name: inner lip 8
  hint: Inner edge of the lip
  at: [184.0, 306.0]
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
- [jaw 13, jaw 14]
- [jaw 14, jaw 15]
- [jaw 15, jaw 16]
- [jaw 16, jaw 17]
- [right brow 1, right brow 2]
- [right brow 2, right brow 3]
- [right brow 3, right brow 4]
- [right brow 4, right brow 5]
- [left brow 1, left brow 2]
- [left brow 2, left brow 3]
- [left brow 3, left brow 4]
- [left brow 4, left brow 5]
- [nose ridge 1, nose ridge 2]
- [nose ridge 2, nose ridge 3]
- [nose ridge 3, nose ridge 4]
- [nose base 1, nose base 2]
- [nose base 2, nose base 3]
- [nose base 3, nose base 4]
- [nose base 4, nose base 5]
- [right eye 1, right eye 2]
- [right eye 2, right eye 3]
- [right eye 3, right eye 4]
- [right eye 4, right eye 5]
- [right eye 5, right eye 6]
- [right eye 1, right eye 6]
- [left eye 1, left eye 2]
- [left eye 2, left eye 3]
- [left eye 3, left eye 4]
- [left eye 4, left eye 5]
- [left eye 5, left eye 6]
- [left eye 1, left eye 6]
- [outer lip 1, outer lip 2]
- [outer lip 2, outer lip 3]
- [outer lip 3, outer lip 4]
- [outer lip 4, outer lip 5]
- [outer lip 5, outer lip 6]
- [outer lip 6, outer lip 7]
- [outer lip 7, outer lip 8]
- [outer lip 8, outer lip 9]
- [outer lip 9, outer lip 10]
- [outer lip 10, outer lip 11]
- [outer lip 11, outer lip 12]
- [outer lip 1, outer lip 12]
- [inner lip 1, inner lip 2]
- [inner lip 2, inner lip 3]
- [inner lip 3, inner lip 4]
- [inner lip 4, inner lip 5]
- [inner lip 5, inner lip 6]
- [inner lip 6, inner lip 7]
- [inner lip 7, inner lip 8]
- [inner lip 1, inner lip 8]
pairs:
- [jaw 1, jaw 17]
- [jaw 2, jaw 16]
- [jaw 3, jaw 15]
- [jaw 4, jaw 14]
- [jaw 5, jaw 13]
- [jaw 6, jaw 12]
- [jaw 7, jaw 11]
- [jaw 8, jaw 10]
- [right brow 1, left brow 5]
- [right brow 2, left brow 4]
- [right brow 3, left brow 3]
- [right brow 4, left brow 2]
- [right brow 5, left brow 1]
- [nose base 1, nose base 5]
- [nose base 2, nose base 4]
- [right eye 1, left eye 4]
- [right eye 2, left eye 3]
- [right eye 3, left eye 2]
- [right eye 4, left eye 1]
- [right eye 5, left eye 6]
- [right eye 6, left eye 5]
- [outer lip 1, outer lip 7]
- [outer lip 2, outer lip 6]
- [outer lip 3, outer lip 5]
- [outer lip 8, outer lip 12]
- [outer lip 9, outer lip 11]
- [inner lip 1, inner lip 5]
- [inner lip 2, inner lip 4]
- [inner lip 6, inner lip 8]
curves:
- name: right jaw
  through: [jaw 1, jaw 2, jaw 3, jaw 4, jaw 5, jaw 6, jaw 7, jaw 8, jaw 9]
- name: left jaw
  through: [jaw 9, jaw 10, jaw 11, jaw 12, jaw 13, jaw 14, jaw 15, jaw 16, jaw 17]
- name: right brow
  through: [right brow 1, right brow 2, right brow 3, right brow 4, right brow 5]
- name: left brow
  through: [left brow 1, left brow 2, left brow 3, left brow 4, left brow 5]
- name: nose ridge
  through: [nose ridge 1, nose ridge 2, nose ridge 3, nose ridge 4]
- name: right nose base
  through: [nose base 1, nose base 2, nose base 3]
- name: left nose base
  through: [nose base 3, nose base 4, nose base 5]
- name: right upper lid
  through: [right eye 1, right eye 2, right eye 3, right eye 4]
- name: right lower lid
  through: [right eye 4, right eye 5, right eye 6, right eye 1]
- name: left upper lid
  through: [left eye 1, left eye 2, left eye 3, left eye 4]
- name: left lower lid
  through: [left eye 4, left eye 5, left eye 6, left eye 1]
- name: right upper lip
  through: [outer lip 1, outer lip 2, outer lip 3, outer lip 4]
- name: left upper lip
  through: [outer lip 4, outer lip 5, outer lip 6, outer lip 7]
- name: lower lip
  through: [outer lip 7, outer lip 8, outer lip 9, outer lip 10, outer lip 11, outer lip 12, outer lip 1]
- name: inner upper lip
  through: [inner lip 1, inner lip 2, inner lip 3, inner lip 4, inner lip 5]
- name: inner lower lip
  through: [inner lip 5, inner lip 6, inner lip 7, inner lip 8, inner lip 1]
