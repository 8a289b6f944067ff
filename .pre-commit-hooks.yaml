- id: tailseal-verify
  name: tailseal verify
  description: Refuse a commit in which a sealed message is cut or changed.
  entry: tailseal verify --staged --
  language: python
  files: \.sealed$
