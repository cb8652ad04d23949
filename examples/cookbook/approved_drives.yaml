constants:
  APPROVED: '"^(ACME|Initech) NV\d{3}"'

properties:
  - name: unapproved_drive
    doc: A drive is not of a model that we have qualified.
    for: Disk disk
    condition: not matches(disk.model, APPROVED)
    confidence: 1
    severity: 0
    level: high
    title: "{{ disk }} is a {{ disk.model }}, which is not approved"
    advice: "Try: replace it, or qualify the model."
    tests:
      - name: another maker
        given: { model: '"Globex X1"' }
        expect: holds and level == "high"
      - name: an approved one
        given: { model: '"ACME NV960 Pro"' }
        expect: passes
