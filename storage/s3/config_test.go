package s3_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage/s3"
)

// isolate leaves none of the user's settings, and no way to a metadata service. It returns the new ~/.aws.
func isolate(t *testing.T) string {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	ht.Must(t, os.Mkdir(filepath.Join(home, ".aws"), 0o700))
	return filepath.Join(home, ".aws")
}

// issueKeys stands in for STS and for the metadata services. A key's ID tells how it was asked for.
func issueKeys(w http.ResponseWriter, r *http.Request) {
	expiry := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	if action := r.FormValue("Action"); action != "" {
		id := r.FormValue("RoleArn") + "-by-" + r.FormValue("WebIdentityToken")
		if m := signature.FindStringSubmatch(r.Header.Get("Authorization")); m != nil {
			id += m[1]
		}
		_, _ = fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId>
			<SecretAccessKey>s</SecretAccessKey><SessionToken>issued</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, id, expiry)
	} else if strings.HasSuffix(r.URL.Path, "/") || r.Method == http.MethodPut {
		_, _ = fmt.Fprint(w, "instance")
	} else {
		_, _ = fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "s", "Token": "issued", "Expiration": %q}`, filepath.Base(r.URL.Path), expiry)
	}
}

var signature = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/`)

const (
	configFile = `[profile work]
region = eu-north-1 # a comment
[profile role]
role_arn = reader
source_profile = work
[profile loop]
role_arn = reader
source_profile = loop
[profile nested]
services = own
aws_access_key_id = in-config
aws_secret_access_key = hush
[services own]
s3 =
  endpoint_url = $S3
`
	credentialsFile = "[work]\naws_access_key_id = at-work\naws_secret_access_key = hush\naws_session_token = filed\n"
	ownKey          = "AWS_ACCESS_KEY_ID=own AWS_SECRET_ACCESS_KEY=hush "
)

func TestConfiguration(t *testing.T) {
	for _, c := range []struct{ env, want string }{ // want is the key's ID, the region and the token, or part of an error
		{ownKey + "AWS_SESSION_TOKEN=set AWS_REGION=r1 AWS_DEFAULT_REGION=r2", "own r1 set"},
		{ownKey + "AWS_PROFILE=work", "own eu-north-1 "},
		{ownKey + "AWS_ENDPOINT_URL_S3= AWS_ENDPOINT_URL=$S3", "own us-east-1 "},
		{"AWS_PROFILE=work AWS_DEFAULT_REGION=r2", "at-work r2 filed"},
		{"AWS_PROFILE=role", "reader-by-at-work us-east-1 issued"},
		{"AWS_PROFILE=nested AWS_ENDPOINT_URL_S3=", "in-config us-east-1 "},
		{"AWS_WEB_IDENTITY_TOKEN_FILE=$DIR/token AWS_ROLE_ARN=pod", "pod-by-web us-east-1 issued"},
		{"AWS_CONTAINER_CREDENTIALS_FULL_URI=$KEYS/container", "container us-east-1 issued"},
		{"AWS_EC2_METADATA_DISABLED=false", "instance us-east-1 issued"},

		{"", "no AWS credentials were found"},
		{"AWS_ACCESS_KEY_ID=own", "both its ID and its secret"},
		{"AWS_PROFILE=typo AWS_EC2_METADATA_DISABLED=false", `profile "typo"`},
		{"AWS_PROFILE=loop", "no source_profile with credentials"},
		{"AWS_CONFIG_FILE=$DIR/broken", "neither a [heading] nor a setting"},
		{"AWS_WEB_IDENTITY_TOKEN_FILE=$DIR/gone AWS_EC2_METADATA_DISABLED=false", "getting credentials"},
		{ownKey + "AWS_ENDPOINT_URL_S3=http://own:hush@127.0.0.1", "no credentials or path"},
	} {
		t.Run(c.env, func(t *testing.T) {
			dir, server, keys := isolate(t), serve(t, object("", "1")), serve(t, issueKeys)
			fill := strings.NewReplacer("$S3", server.URL, "$KEYS", keys.URL, "$DIR", dir).Replace
			for name, text := range map[string]string{"config": configFile, "credentials": credentialsFile, "token": "web\n", "broken": "[default]\nhush\n"} {
				ht.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(fill(text)), 0o600))
			}
			for setting := range strings.FieldsSeq("AWS_ENDPOINT_URL_S3=$S3 AWS_ENDPOINT_URL_STS=$KEYS AWS_EC2_METADATA_SERVICE_ENDPOINT=$KEYS " + c.env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, fill(value))
			}
			store, err := s3.New(t.Context(), "s3a://bucket", s3.Options{})
			if err != nil {
				if ht.WantError(t, err, c.want); strings.Contains(err.Error(), "hush") || len(keys.seen(header(""))) > 0 {
					t.Errorf("the error %q shows the secret, or came after asking for another identity", err)
				}
				return
			}
			defer store.Close()
			if store.Endpoint() != server.URL {
				t.Fatalf("got the endpoint %s", store.Endpoint())
			}
			asked := len(keys.seen(header("")))
			_, err = store.Stat(t.Context(), "file")
			ht.Must(t, err)
			m := signature.FindStringSubmatch(server.seen(header("Authorization"))[0])
			if got := m[1] + " " + m[2] + " " + server.seen(header("X-Amz-Security-Token"))[0]; got != c.want || len(keys.seen(header(""))) != asked {
				t.Errorf("got %q, want %q, from credentials that are kept", got, c.want)
			}
		})
	}
}
