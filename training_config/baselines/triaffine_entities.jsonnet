// Triaffine attention costs the square of the width for each token, so spans have a limit.
(import 'biaffine_entities.jsonnet') + { model+: { scorer: { type: 'triaffine' }, max_width: 12 } }
