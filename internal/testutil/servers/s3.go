package servers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"
)

// The bucket of every S3 server, and the key that may use it.
const (
	Bucket          = "bucket"
	AccessKeyID     = "test-id"
	SecretAccessKey = "test-secret"
)

const identities = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "` + AccessKeyID + `", "secretKey": "` + SecretAccessKey + `"}]}]}`

// S3 is SeaweedFS. Its URL is the same with and without the proxy; the endpoint decides.
type S3 struct {
	URL                     string
	Endpoint, ProxyEndpoint string
	Proxy                   *Proxy
	Client                  *minio.Client // without the proxy

	process *process
	proxy   http.Server
	sockets []string // which weed puts in /tmp, whatever it is told
}

// StartS3 runs weed from the PATH, and keeps its data in an existing directory. Writes wait until it has run for 15 seconds.
func StartS3(ctx context.Context, dir string) (*S3, error) {
	services := []string{"s3", "filer", "master", "volume"}
	ports, err := freePorts(2 * len(services))
	config := filepath.Join(dir, "identities.json")
	if err := errors.Join(err, os.WriteFile(config, []byte(identities), 0o600)); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "weed", "-logtostderr", "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=0",
		"-s3", "-s3.config="+config, "-s3.port.iceberg=0",
		"-s3.localSocket="+filepath.Join(dir, "s3.sock"), "-filer.localSocket="+filepath.Join(dir, "filer.sock"))
	for i, service := range services {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	cmd.Dir = dir
	address := fmt.Sprint("127.0.0.1:", ports[0])
	s := &S3{URL: "s3://" + Bucket, Endpoint: "http://" + address}
	for i, service := range services {
		s.sockets = append(s.sockets, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, ports[2*i+1]))
	}
	if s.process, err = start(cmd, dir); err != nil {
		return nil, fmt.Errorf("%w; it comes with SeaweedFS, which conda-forge has", err)
	}
	if err = s.connect(ctx, address); err == nil {
		err = s.startProxy(address)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *S3) connect(ctx context.Context, address string) (err error) {
	s.Client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(AccessKeyID, SecretAccessKey, ""), Region: "us-east-1"})
	if err != nil {
		return err
	}
	return s.process.await(ctx, func() error {
		_ = s.Client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // an earlier attempt may have made it
		_, err := s.Client.PutObject(ctx, Bucket, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{})
		return err
	})
}

func (s *S3) startProxy(target string) error {
	l, err := listen()
	if err != nil {
		return err
	}
	s.Proxy, s.ProxyEndpoint = &Proxy{URL: s.URL}, "http://"+l.Addr().String()
	s.proxy.Handler = &httpProxy{s.Proxy, target, &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}}
	go func() { _ = s.proxy.Serve(l) }() // until Stop
	return nil
}

// Env returns the variables with which the command uses an endpoint, and none of the user's own AWS settings.
func (s *S3) Env(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL_S3=" + endpoint, "AWS_ACCESS_KEY_ID=" + AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + SecretAccessKey,
		"AWS_SESSION_TOKEN=", "AWS_PROFILE=", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
	}
}

// Upload copies a local file or folder to a name, such as "data/root". As S3A does, it marks empty directories.
func (s *S3) Upload(ctx context.Context, local, name string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	err := filepath.WalkDir(local, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		key := path.Join(name, filepath.ToSlash(strings.TrimPrefix(file, local)))
		group.Go(func() (err error) {
			options := minio.PutObjectOptions{DisableContentSha256: true}
			if !entry.IsDir() {
				_, err = s.Client.FPutObject(ctx, Bucket, key, file, options)
			} else if inside, _ := os.ReadDir(file); len(inside) == 0 {
				options.ContentType = "application/x-directory"
				_, err = s.Client.PutObject(ctx, Bucket, key+"/", strings.NewReader(""), 0, options)
			}
			return err
		})
		return nil
	})
	return errors.Join(err, group.Wait())
}

// Stop ends the server and its proxy.
func (s *S3) Stop() {
	_ = s.proxy.Close() // its listener's error no longer matters
	s.process.stop()
	for _, socket := range s.sockets {
		_ = os.Remove(socket) // not every version makes it
	}
}
