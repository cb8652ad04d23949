# Add to .gitlab-ci.yml. The runner needs xio and fio; the repository holds job.fio and, in baseline/,
# five recordings from the same runner: xio record -o baseline/1.xio -- fio job.fio
performance:
  script:
    - xio record -o run.xio -- fio job.fio
    - xio diagnose run.xio --baseline baseline --fail-on high --max-regression 10% -o junit.xml
  artifacts:
    when: always
    paths: [run.xio]
    reports:
      junit: junit.xml
