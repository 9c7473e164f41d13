"""Bedrock and Vertex: their routes, and keys as their users hold them."""

import base64
import json
import subprocess
from datetime import datetime

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from harness import program
from provider_answers import chat, messages, responses, streamed
from scripted_model import ScriptedModel, fenced, refusal

CLAUDE = "claude-sonnet-5-5"


def answering(model, answer):
    model.script = lambda n: streamed(answer(fenced(program(n + 1))))


def search(coppice, name, candidates=1, status=0):
    coppice.problem()
    words = ("--model", name, "--candidates", candidates, "--workers", 1)
    return coppice("run", "p", *words, status=status)


def install(coppice, name, script):
    coppice.write(f"bin/{name}", f"#!/bin/sh\ncd {coppice.folder}\n{script}\n").chmod(0o755)
    coppice.env["PATH"] = f"{coppice.folder}/bin:{coppice.env['PATH']}"


@pytest.fixture
def bedrock(coppice, model):
    coppice.env["BEDROCK_BASE_URL"] = model.url.removesuffix("/v1")
    answering(model, messages)
    return model


@pytest.mark.parametrize(
    ("name", "answer", "path"),
    [
        (f"anthropic.{CLAUDE}", messages, "/anthropic/v1/messages"),
        ("openai.gpt-6-sol", responses, "/openai/v1/responses"),
        ("qwen.qwen3-32b", chat, "/v1/chat/completions"),
    ],
)
def test_bedrock_takes_its_api_key_on_each_makers_route(coppice, bedrock, name, answer, path):
    coppice.env["AWS_BEARER_TOKEN_BEDROCK"] = "key"
    answering(bedrock, answer)
    search(coppice, f"bedrock:{name}")
    assert (bedrock.paths, bedrock.keys) == ([path], ["Bearer key"])
    assert bedrock.requests[0]["model"] == name


def signature_by_botocore(server, secret):
    headers = server.headers[0]
    signed = headers["Authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    assert "x-amz-security-token" in signed
    url = f"http://{headers['Host']}{server.paths[0]}"
    request = AWSRequest("POST", url, {name: headers[name] for name in signed}, server.bodies[0])
    request.context["timestamp"] = headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials("ID", secret), "bedrock-mantle", "eu-west-1")
    text = signer.string_to_sign(request, signer.canonical_request(request))
    return signer.signature(text, request)


def test_bedrock_signs_with_access_keys_as_awss_sdk_does(coppice, bedrock):
    coppice.env |= {"AWS_ACCESS_KEY_ID": "ID", "AWS_SECRET_ACCESS_KEY": "se/cr+et"}
    coppice.env["AWS_SESSION_TOKEN"] = "session"
    assert "AWS_REGION" in search(coppice, f"bedrock:anthropic.{CLAUDE}", status=3).stderr
    coppice.env["AWS_REGION"] = "eu-west-1"
    search(coppice, f"bedrock:anthropic.{CLAUDE}")
    assert bedrock.keys[0].endswith("Signature=" + signature_by_botocore(bedrock, "se/cr+et"))


@pytest.mark.parametrize(("year", "keys"), [(2020, 3), (2200, 1)])
def test_a_profiles_key_is_fetched_again_once_it_has_expired(coppice, bedrock, year, keys):
    fields = {"AccessKeyId": "ID", "SecretAccessKey": "s", "SessionToken": "session-%s"}
    printed = json.dumps(fields | {"Expiration": datetime(year, 1, 1).isoformat() + "+00:00"})
    install(coppice, "aws", f"[ $2 = get ] && echo eu-west-1 || printf '{printed}' $$")
    search(coppice, f"bedrock:anthropic.{CLAUDE}", 3)
    assert len({headers["x-amz-security-token"] for headers in bedrock.headers}) == keys
    assert bedrock.keys[0].endswith(signature_by_botocore(bedrock, "s"))


@pytest.fixture
def google(coppice, model):
    """Google's server of tokens, and a user's login that names it."""
    server = ScriptedModel()
    server.script = lambda n: (200, {}, {"access_token": f"token-{n}", "expires_in": server.life})
    server.life = 3600
    login = {"type": "authorized_user", "quota_project_id": "mine", "token_uri": server.url}
    login |= {"client_id": "c", "client_secret": "s&", "refresh_token": "1//r"}
    coppice.write("home/.config/gcloud/application_default_credentials.json", json.dumps(login))
    coppice.env["VERTEX_BASE_URL"] = model.url
    answering(model, messages)
    yield server
    server.close()


def test_vertex_serves_claude_to_a_users_login(coppice, model, google):
    coppice.env["GOOGLE_CLOUD_LOCATION"] = "us-east5"
    search(coppice, f"vertex:{CLAUDE}", 2)
    place = "/v1/projects/mine/locations/us-east5"
    assert model.paths[0] == f"{place}/publishers/anthropic/models/{CLAUDE}:streamRawPredict"
    assert "model" not in model.requests[0] and "anthropic_version" in model.requests[0]
    assert model.keys == ["Bearer token-1"] * 2
    assert model.headers[0]["x-goog-user-project"] == "mine"
    secrets = {"client_id": "c", "client_secret": "s&", "refresh_token": "1//r"}
    assert google.requests == [{"grant_type": "refresh_token"} | secrets]


def test_vertex_serves_gemini_to_a_service_account(coppice, model, google):
    key = subprocess.check_output(["openssl", "genrsa", "2048"], text=True)
    account = {"type": "service_account", "project_id": "p", "client_email": "a@p.example"}
    file = coppice.write(
        "a.json", json.dumps(account | {"private_key": key, "token_uri": google.url})
    )
    coppice.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(file)
    answering(model, chat)
    search(coppice, "vertex:gemini-3.8-flash")
    assert model.paths == ["/v1/projects/p/locations/global/endpoints/openapi/chat/completions"]
    assert model.requests[0]["model"] == "google/gemini-3.8-flash"
    signed, signature = google.requests[0]["assertion"].rsplit(".", 1)
    claims = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))
    assert (claims["iss"], claims["aud"]) == ("a@p.example", google.url)
    sign = ["openssl", "dgst", "-sha256", "-sign", coppice.write("key.pem", key)]
    theirs = subprocess.check_output(sign, input=signed.encode())
    assert base64.urlsafe_b64decode(signature + "==") == theirs


def test_a_token_is_renewed_when_it_expires(coppice, model, google):
    google.life = 0
    search(coppice, f"vertex:{CLAUDE}", 2)
    assert model.keys == ["Bearer token-1", "Bearer token-2"]


def test_a_token_that_is_refused_early_is_renewed_once(coppice, model, google):
    answer = model.script
    model.script = lambda n: answer(n) if n in (1, 3) else refusal(401, message="Expired.")
    assert "Expired." in search(coppice, f"vertex:{CLAUDE}", 3, status=3).stderr
    assert model.keys == [f"Bearer token-{n}" for n in (1, 1, 2, 2, 3)]


def test_a_login_that_has_lapsed_names_the_cure(coppice, model, google):
    google.script = lambda _: (400, {}, {"error": "invalid_grant"})
    assert "application-default login" in search(coppice, f"vertex:{CLAUDE}", status=3).stderr
    assert model.requests == []


def test_other_credentials_of_googles_go_through_gcloud(coppice, model):
    coppice.env |= {"VERTEX_BASE_URL": model.url, "GOOGLE_CLOUD_PROJECT": "p"}
    install(coppice, "gcloud", "echo from-gcloud")
    answering(model, messages)
    search(coppice, f"vertex:{CLAUDE}")
    assert model.keys == ["Bearer from-gcloud"]
