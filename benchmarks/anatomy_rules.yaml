# Model-written, from general knowledge and the first 600 sentences of AnEM's training file.
cell words: '(?i)\b\w*(cyte|blast|phage|phil|clast)s?\b'
cells: [cell, cells, neuron, neurons, platelet, platelets, sperm, microglia, cellular]
growths: '(?i)\b(\w{3,}oma(s|ta)?|tumou?rs?|cancers?|lesions?|wounds?|ulcers?|cysts?|polyps?)\b'
organs: [skin, kidney, kidneys, renal, heart, cardiac, brain, cerebral, liver, hepatic, lung, lungs,
  pulmonary, pancreas, pancreatic, intestine, colon, stomach, gastric, spleen, bladder, eye, eyes,
  bone, muscle, uterus, ovary, testis, thyroid, organ, organs, spinal cord]
fluids: [blood, serum, sera, plasma, urine, urinary, saliva, sputum, bile, milk, faeces, faecal,
  venom, clot, lysate, lysates, cytoplasm, cytosolic, cerebrospinal fluid]
cell parts: '(?i)\b(membranes?|nucle(us|i|ar)|mitochondri\w+|chromosom\w+|plasmids?|ribosom\w+|reticulum|organelles?|vesicles?|microtubules?)\b'
tissues: '(?i)\b(tissues?|\w+theli(um|al|a)|cartilage|biops(y|ies))\b'
structures: '(?i)\b(arter(y|ies|ial)|veins?|venous|vascular|vessels?|aort(a|ic)|coronary|ventric\w+|cort(ex|ical)|nerves?|nodes?|tracts?|joints?|valves?|airways?|trache\w+|marrow)\b'
body parts: [head, neck, hand, hands, arm, arms, leg, legs, foot, feet, knee, hip, trunk, body, face,
  facial, chest, abdomen, abdominal, breast, oral, cervical]
spaces: '(?i)\b((intra|extra)cellular|lumen|luminal|cavit(y|ies)|sinus(es)?)\b'
