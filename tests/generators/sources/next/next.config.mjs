export default process.env.EXPORT ? { output: "export", images: { unoptimized: true } } : {};
