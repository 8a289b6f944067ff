"""Which text is masked as a credential, and which is not."""

import textwrap

import pytest

from tailseal._support.masking import mask

KEY = "sk-" + "ant-api03-" + "a1B2" * 10


@pytest.mark.parametrize(
    "before, secret, after",
    [
        ("Use ", KEY, " now."),
        ("\\n", "ghp_" + "aB3d" * 9, ""),
        ("id ", "AKIA" + "IOSFODNN7EXAMPLE", ","),
        ("postgres://app:", "s3cr@t", "@db.example/app"),
        ("export DB_PASSWORD=", "swordfish", "\n"),
        ("API_KEY=", "0123456789abcdef", ""),
        ('{"password": "', "swordfish", '"}'),
        ("password = '", "correcthorse", "'"),
        ("password: ", "hunter2", "\n"),
        ("aws_secret_access_key = ", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "\n"),
        ("AWS_SECRET_ACCESS_KEY=", "/JalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "\n"),
        ("password    = ", "Tr0ub4dor3", "\n"),
        ("  POSTGRES_PASSWORD: ", "supersecret", "\n"),
        ("db_password=", "hunter", " # The old one."),
        ("password:  ", "84629173", ""),
        ("**Password:** `", "Tr0ub4dor3", "`"),
        ("`password`: `", "swordfish", "`."),
        ("postgres://u:", "%40Tr0ub4dor", "@db/x"),
        ("DB_PASSWORD='", "$ecret123x", "'"),
        ("PASSWORD=", "Tr0ub&4dor3x", "&&ls"),
        ("/login?password=", "hunter2", "&user=me"),
        ("mysql --password ", "swordfish", " db"),
        ("api_key=", "ab12cd34.Ef56gh78Ij90", ""),
        ("password=", "Tr0ub4dor(3", ""),
        ("password='", "p`ssw0rd!", "'"),
        ("token=", "abc123", ""),
        ("[pypi]\npassword = ", "changeme", "\n"),
        ("password = ", "s3cret_pass", "\n"),
        ("POSTGRES_PASSWORD: ", "my_password", "\n"),
        ("DB_PASSWORD='", "&hT9x!kLm2", "'"),
        ('password: "', ")hT9x!kLm2", '"'),
        ("JWT_SECRET=", "my-super-secret-key", "\n"),
        ("token: ", "abcdef.0123456789abcdef", "\n"),
        ('api_key: str = "', "a8f3k2m9x7q1w5e4", '"'),
        ('os.environ["API_KEY"] = "', "a8f3k2m9x7q1w5e4", '"'),
        ("API key: `", "a8f3k2m9x7q1w5e4", "`"),
        ("Server=x;Pwd=", "S3cret99", ";"),
        ("mysql --password=", "swordfish", " db"),
        ("Authorization: Bearer ", "abc.def-123456", "'"),
        ("curl -H 'A: b; c=d' \"https://x.example/?a=1&b=2\" \\\n  -u bob:", "Tr0ub4dor", " -s"),
        ("/usr/bin/mysql -u root \\\n  -p", "Tr0ub4dor", " db"),
        ("docker login -u bob -p ", "Tr0ub4dor", ""),
        ("sshpass -p", "Tr0ub4dor", " ssh host"),
        ("tool --token ", "Tr0ub4dor", ""),
        ('PASS="', "hunter22", '"'),
        ("PASS=", "P@ssw0rd!", ""),
        ("{ user: 'a', pass: '", "Tr0ub4dor", "' }"),
        ("ENV DB_PASSWORD ", "correcthorse", ""),
        ("PASSWORD=", "key12345", ""),
        ("PASSWORD=", "abc3d,Xy9Qz", ""),
        ('AZURE_OPENAI_KEY = "', "Zz81kQpw77aa", '"'),
        ("ACME_KEY=", "Zz81kQpw77aa", ""),
        ("APP_KEY=", "base64:Zk9xW2c1bmQ3cHJ0eXV2Yg==", "\n"),
        ('  MAILGUN_KEY: "', "key-9f3ab1c47de2409b8c55aa01e7d6f342", '"'),
        ('os.getenv("BOT_TOKEN", "', "7123456789:AAHk3x9Qm2Lp0aT4", '")'),
        ("define('DB_PASSWORD', '", "123456", "');"),
        ("user=admin&pass=", "Tr0ub4dor3", ""),
        ("User: admin\nPass: ", "Tr0ub4dor3", ""),
        ("  pass: ", "Tr0ub4dor3", "\n"),
        ("PASSWORD=", "base123", ""),
        ("['tool', '-k", KEY, "']"),
        ("\\u0027", KEY, "\\u0027"),
        ("PASS=", "123456", ""),
        ("  pass: ", "testing123", "\n"),
        ("REDIS_CACHE_KEY=", "Zz81kQpw77aa", ""),
        ("WEBHOOK_SECRET=", "https://a8f3k2m9x7q1w5e4.x.example", ""),
        ("PASSWORD=", "Tr0ub/4dor.x9z", ""),
        ('smtp pass: "', "12345678", '"'),
        ("PASSWORD=", "s3cret.key", ""),
        ("WEBHOOK_SECRET=", "https://x.example/k3J9xQ2m-P7zaT4vB_8nR1", ""),
        ('os.getenv("MINIMAX_TOKEN", "', "9f3ab1c47de2409b", '")'),
        ("S3_KEY_PROD=", "k3J9xQ2m-P7zaT4vB_8nR1", ""),
        ("PASS=", "Summer_2024", ""),
        ("WEBHOOK_SECRET=", "https://x.example/a8f3k2m9x7q1w5e4", ""),
        ("postgres://u:", "Base2024prod", "@h/d"),
        ("postgres://u:", "ab3/Xy9+Qz", "@h/d"),
        ("define('DB_PASSWORD', '", "Tr0ub4dor", "');"),
        ("DB_PASSWORD=${DB_PASSWORD:-", "Tr0ub4dor", "}"),
        ("- name: DB_PASSWORD\n  value: ", "Tr0ub4dor", ""),
        ("<password>", "Tr0ub4dor", "</password>"),
        ("", "dckr_" + "pat_" + "aB3" * 9, ""),
        ("", "eyJ" + "aB3" * 200 + ".eyJ" + "aB3" * 9 + "." + "aB3" * 9, ""),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\n", "MIIE" * 16, "\n-----END RSA PRIVATE KEY-----"),
        ("-----BEGIN PRIVATE" + " KEY-----\n", "MIIE" * 9, ""),
    ],
)
def test_a_credential_is_masked(before, secret, after):
    assert mask(before + secret + after) == (before + "*" * len(secret) + after, 1)


@pytest.mark.parametrize("prefix", ["> ", "12: ", "2026-12-31 app | "])
def test_a_private_key_is_masked_behind_a_prefix(prefix):
    key = (
        "-----BEGIN PRIVATE"
        + " KEY-----\n"
        + ("MIIE" * 16 + "\n") * 3
        + "-----END PRIVATE KEY-----"
    )
    masked = mask(textwrap.indent(key, prefix))
    assert ("MIIE" in masked.text, masked.secrets) == (False, 1)


@pytest.mark.parametrize(
    "text",
    [
        "password = new_password\npassword: SecretStr\npassword: string\nself.password = password\n",
        "token = b64encode(raw)\nif password == other2:\ntoken = tokens\nsecret = args.secret2\n",
        "password: /run/secrets/db\nPASSWORD=%PASSWORD%\npassword: $db_password\n",
        "let token = Token::new(x); Password::new(x); fn f(password: &str) {}\npassword: bool\n",
        "password = user?.password; token = this.#token; token = !isExpired; token = lexer->next;",
        "self.password = value\nfirst_pass = results\naccess_token = oauth2_token\nmax_token = 1_000\n",
        "- **Token**: short-lived JWT\n- `password`: `string`\n- `token`: `auth/token.py`\n",
        "def save():\n    password = hashed\n",
        'print("password: " + hidden + "!")',
        'password = os.environ["PASSWORD"]; connect(password=password, token=self.token)',
        "def login(password: str, token: Token | None = None): token = lexer.next_token()",
        "API_KEY=$API_KEY TOKEN=${TOKEN} password: <yours> max_tokens=4096 pad_token='<pad>'",
        "commit 492ede4f0c2a9e41d7b3685f0c2a9e41d7b36800, id 123e4567-e89b-12d3-a456-426614174000",
        "https://example.com:8080/a@b git@host:a/b.git task-1234567890abcdefghij1234 sk-learn",
        '"jsonwebtoken": "^9.0.2"\ntiktoken = "0.7.0"\nDB_PASSWORD=os.getenv("X"),',
        "Forgot password: https://x.example/reset http://localhost:3000/@vite/client http://x:8443?to=a@b.c",
        'CACHE_KEY=user_profile_data; names = ["API_KEY", "S3_TOKEN"]; PASS=12 FAIL=0; pass: 1234',
        "--- PASS: TestSHA256 (0.00s)\nPASS: tests/test_s3.py\nSecond pass: h264_nvenc",
        "OBJECT_KEY=uploads/2024/report.csv\ntoken: uint160\nprivateKey: Ed448PrivateKey",
        'Forgot password: http://localhost:3000/reset "token": "https://oauth2.example/v1/token"',
        "PASS=1234 FAIL=0 PASS=120/120 PASS=100%\ntest_reset_password: FAILED\n",
        "private_key: certs/server2.pem\nPRIVATE_KEY=./k8s/tls.key\nPUBLIC_KEY=Zz81kQpw77aa",
        "CACHE_KEY=492ede4f0c2a9e41d7b3\nIDEMPOTENCY_KEY=492ede4f0c2a\nFILE_KEY=up/492ede4f0c2a.png",
        "privateKey: X509Certificate\ntoken: uint96\nsecret: base58\npass: tests/test_s3.py\nPass: 12ms",
        'os.getenv("COST_PER_TOKEN", "0.00002")\n- name: MAX_TOKEN\n  value: "4096"\nPass: 98.55% (PASS=120/120)',
        'usage: x [--token TOKEN] [--api-key API_KEY]\nos.getenv("MAX_TOKEN", "4096")',
        'token = "identifier"; secret_key = "session"; PWD=/home/me; bypass=true',
    ],
)
def test_ordinary_code_hashes_and_ids_are_not(text):
    assert mask(text) == (text, 0)
