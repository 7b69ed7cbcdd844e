# The extension uses the limited API, so one build serves every Python from 3.14.
python = import('python').find_installation(pure: false)
if not get_option('readers')
  error('the Python package needs -Dreaders=true')
endif
extension_sources = files(
  'extension/calls.c',
  'extension/handles.c',
  'extension/locks.c',
  'extension/module.c',
  'extension/signals.c',
  'extension/training.c',
  'extension/values.c',
)
subdir('origann')
