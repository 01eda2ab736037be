(import 'biaffine_compounds.jsonnet') + { model+: { scorer+: { type: 'triaffine' } } }
