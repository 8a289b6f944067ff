- id: tailseal-verify
  name: tailseal verify
  description: Refuse a commit in which a sealed message is cut or changed.
  entry: tailseal verify
  language: python
  files: \.sealed$
