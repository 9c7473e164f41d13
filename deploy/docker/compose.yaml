# A daemon and three workers, with TLS and tokens. First: deploy/make-secrets deploy/docker/secrets
name: coppice

x-container: &container
  image: ${COPPICE_IMAGE:-coppice}
  # The image is built here. One of that name in a registry is somebody else's.
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *container
  restart: unless-stopped
  # To finish the tasks in hand.
  stop_grace_period: 15m
  depends_on:
    daemon: {condition: service_healthy}
  environment:
    COPPICE_SERVER: coppice:7411
    COPPICE_TLS_CA: /run/secrets/ca.crt
    COPPICE_TOKEN_FILE: /run/secrets/token

services:
  tokens:
    <<: *container
    entrypoint: [coppice-register-tokens, /data/coppice.db, /run/secrets]
    network_mode: none
    secrets: [owner.token, reader.token, generate.token, verify.token, judge.token]
    volumes: ["database:/data"]

  daemon:
    <<: *container
    restart: unless-stopped
    depends_on:
      tokens: {condition: service_completed_successfully}
    command:
      - serve
      - --db=/data/coppice.db
      - --listen=unix:/tmp/coppice.socket
      - --listen=0.0.0.0:7411
      - --http=0.0.0.0:7412
      - --tls-cert=/run/secrets/server.crt
      - --tls-key=/run/secrets/server.key
    # For `docker compose exec daemon coppice ...`, and the health check.
    environment: {COPPICE_SERVER: "unix:/tmp/coppice.socket"}
    healthcheck: {test: [CMD, coppice, list], interval: 5s, start_period: 10m}
    ports: ["127.0.0.1:7411:7411", "127.0.0.1:7412:7412"]
    networks:
      inside: {aliases: [coppice]}
      outside: {}
    secrets: [server.crt, server.key]
    volumes: ["database:/data"]

  generator:
    <<: *worker
    command: [worker, --role=generate, --slots=4]
    env_file: secrets/models.env
    networks: [inside, outside]
    secrets: [ca.crt, {source: generate.token, target: token}]
    volumes: ["generator:/data"]

  judge:
    <<: *worker
    command: [worker, --role=judge, --slots=4]
    env_file: secrets/models.env
    networks: [inside, outside]
    secrets: [ca.crt, {source: judge.token, target: token}]
    volumes: ["judge:/data"]

  verifier:
    <<: *worker
    command: [worker, --role=verify, --slots=2]
    # Hard ceilings behind the stages' own limits.
    mem_limit: 8g
    pids_limit: 8192
    networks: [inside]
    secrets: [ca.crt, {source: verify.token, target: token}]
    volumes: ["verifier:/data"]

networks:
  inside: {internal: true}
  outside: {}

volumes: {database: {}, generator: {}, judge: {}, verifier: {}}

secrets:
  ca.crt: {file: secrets/ca.crt}
  server.crt: {file: secrets/server.crt}
  server.key: {file: secrets/server.key}
  owner.token: {file: secrets/owner.token}
  reader.token: {file: secrets/reader.token}
  generate.token: {file: secrets/generate.token}
  verify.token: {file: secrets/verify.token}
  judge.token: {file: secrets/judge.token}
