//! The fields that an Aseprite file is made of. Each method gives `None` if the bytes end too soon.

pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub fn skip(&mut self, count: usize) -> Option<&mut Self> {
        self.bytes(count)?;
        Some(self)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn i16(&mut self) -> Option<i16> {
        self.array().map(i16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn i32(&mut self) -> Option<i32> {
        self.array().map(i32::from_le_bytes)
    }

    /// A width and a height.
    pub fn size(&mut self) -> Option<[usize; 2]> {
        Some([self.u16()?.into(), self.u16()?.into()])
    }

    /// Also `None` if it is not UTF-8.
    pub fn string(&mut self) -> Option<&'a str> {
        let length = self.u16()?;
        str::from_utf8(self.bytes(length.into())?).ok()
    }

    /// A frame or a chunk, which starts with its own size. That is left out.
    pub fn sized(&mut self) -> Option<Self> {
        let size = self.u32()? as usize;
        self.bytes(size.checked_sub(4)?).map(Self)
    }
}
