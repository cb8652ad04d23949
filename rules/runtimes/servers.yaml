# Databases, which make their own locks, and TLS.
runtimes:
  - name: postgresql
    code:
      functions:
        ["WaitEventSetWait*", "WaitLatch*", ProcSleep, "LockAcquire*", "LWLock*", PGSemaphoreLock]
    running:
      - { activity: lock_call, function: &lightweight_locks "LWLockAcquire*" }
      - { counts: table_scan_time, function: [heap_getnextslot, heapgetpage], depth: 6 }
    waiting:
      # A commit waits like this while another backend flushes the log for both.
      - { activity: disk_wait, function: LWLockAcquireOrWait }
      - { activity: lock_wait, function: *lightweight_locks }
      - { activity: lock_wait, function: [ProcSleep, "LockAcquire*"] }
      - { activity: sleep, function: pg_sleep }
      - activity: housekeeping
        function: [BackgroundWriterMain, WalWriterMain, CheckpointerMain, ApplyLauncherMain]
    tests:
      - name: a lightweight lock
        call: futex
        stack: [sem_wait in libc.so.6, PGSemaphoreLock, LWLockAcquire]
        expect: lock_wait
      - name: a row's lock
        call: epoll_wait
        stack: [epoll_wait in libc.so.6, WaitEventSetWait, WaitLatch, ProcSleep, XactLockTableWait]
        expect: lock_wait
        where: XactLockTableWait

  - name: mysql
    running:
      - { counts: table_scan_time, function: ["handler::ha_rnd_next*", "rr_sequential*"], depth: 8 }
      # These belong to Aria and MyISAM, in which the server keeps its temporary tables on disk.
      - counts: temporary_table_time
        function: ["ha_maria::*", "maria_*", "_ma_*", ha_key_cmp, bmove_upp]
        depth: 4
    waiting:
      - { activity: lock_wait, function: ["lock_wait(*", "MDL_wait::timed_wait*", "thr_*lock*"] }
      - { activity: sleep, function: "Item_func_sleep::*" }
      - { activity: housekeeping, function: "tpool::*" }
    tests:
      - { name: a scan, stack: ["handler::ha_rnd_next(unsigned char*)"], counts: [table_scan_time] }

  - name: openssl
    running:
      - counts: handshake_time
        # A sample's stack is often cut before it reaches the handshake's own functions.
        function:
          [SSL_do_handshake, SSL_accept, SSL_connect, "ossl_statem_*", SSL_CTX_new, "EVP_PKEY_*",
           "EVP_DigestSign*", "OSSL_DECODER_*", "X509_*", "x509_*", "EC_*", "bn_*mont*"]
        depth: 24
    tests:
      - { name: a handshake, stack: [BN_mod_exp, SSL_do_handshake], counts: [handshake_time] }
