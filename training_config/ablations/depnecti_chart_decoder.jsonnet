// The tree CRF and CKY in place of the paper's head selection and spanning tree.
(import '../depnecti_lstm_coarse.jsonnet') + { model+: { loss: 'tree_crf', decoder: 'chart' } }
