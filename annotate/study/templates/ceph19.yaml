format: truemark-template
version: 1
landmarks:
- name: sella
  hint: Centre of the pituitary fossa
  at: [120.0, 100.0]
- name: nasion
  hint: Most anterior point of the frontonasal suture
  at: [330.0, 75.0]
- name: orbitale
  hint: Lowest point of the orbital rim
  at: [295.0, 160.0]
- name: porion
  hint: Highest point of the external auditory meatus
  at: [55.0, 155.0]
- name: subspinale
  hint: 'Point A: deepest point of the upper jaw''s front, below the nasal spine'
  at: [335.0, 255.0]
- name: supramentale
  hint: 'Point B: deepest point of the lower jaw''s front, above the chin'
  at: [318.0, 378.0]
- name: pogonion
  hint: Most anterior point of the bony chin
  at: [320.0, 415.0]
- name: menton
  hint: Lowest point of the mandibular symphysis
  at: [296.0, 437.0]
- name: gnathion
  hint: On the bony chin, midway between pogonion and menton
  at: [313.0, 431.0]
- name: gonion
  hint: Most posterior and inferior point of the jaw's angle
  at: [110.0, 335.0]
- name: lower incisor
  hint: Incisal edge of the lower central incisor
  at: [338.0, 312.0]
- name: upper incisor
  hint: Incisal edge of the upper central incisor
  at: [352.0, 322.0]
- name: upper lip
  hint: Most anterior point of the upper lip
  at: [392.0, 288.0]
- name: lower lip
  hint: Most anterior point of the lower lip
  at: [382.0, 340.0]
- name: subnasale
  hint: Where the nose meets the upper lip
  at: [380.0, 248.0]
- name: soft tissue pogonion
  hint: Most anterior point of the skin of the chin
  at: [355.0, 417.0]
- name: posterior nasal spine
  hint: Posterior tip of the hard palate
  at: [190.0, 235.0]
- name: anterior nasal spine
  hint: Tip of the bony spine at the floor of the nose
  at: [347.0, 235.0]
- name: articulare
  hint: Where the back of the ramus crosses the base of the skull
  at: [82.0, 200.0]
edges:
- [sella, nasion]
- [orbitale, porion]
- [posterior nasal spine, anterior nasal spine]
- [sella, articulare]
- [gonion, articulare]
- [menton, gonion]
- [menton, gnathion]
- [pogonion, gnathion]
- [supramentale, pogonion]
- [subspinale, anterior nasal spine]
- [upper lip, subnasale]
- [lower lip, soft tissue pogonion]
pairs: []
measurements:
- {name: SNA, angle: [sella, nasion, subspinale]}
- {name: SNB, angle: [sella, nasion, supramentale]}
- {name: ANB, difference: [SNA, SNB]}
- name: APDI
  angle: [anterior nasal spine, posterior nasal spine, subspinale, supramentale]
- {name: AB to mandibular plane, angle: [supramentale, subspinale, menton, gonion]}
- {name: AB to Frankfort plane, angle: [orbitale, porion, subspinale, supramentale]}
- {name: palatal plane angle, difference: [APDI, AB to Frankfort plane]}
- {name: ODI, sum: [AB to mandibular plane, palatal plane angle]}
- {name: FHI, ratio: [sella, gonion, nasion, menton]}
- {name: FHA, angle: [sella, nasion, gonion, gnathion]}
- {name: MW, signed_distance: [lower incisor, upper incisor, porion, orbitale]}
