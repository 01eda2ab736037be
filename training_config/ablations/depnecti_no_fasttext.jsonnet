// Table 3: word vectors start at random.
(import '../depnecti_lstm_coarse.jsonnet') + { fasttext:: null }
